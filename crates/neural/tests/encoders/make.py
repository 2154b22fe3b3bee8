"""Writes the tiny encoders beside this file, with random weights, and what `transformers` gives for each.

They are stored in the ways that real models are: with and without a head's prefix, as safetensors and as
`pytorch_model.bin` in both of PyTorch's formats, and with `tokenizer.json` or `vocab.json` and `merges.txt`.
"""

import json
from pathlib import Path

import tokenizers
import torch
import transformers as hf

HERE = Path(__file__).parent
TEXT = "int get ( struct box * box , unsigned at ) { if ( at >= SIZE ) return - 1 ; return box -> items [ at ] ; }"
CORPUS = [
    TEXT,
    "void f ( char * n ) { g ( n ) ; strcpy strlcpy log lock _ 0 2 3 4 5 6 7 8 9 + < }",
] * 2
BERT = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 66,
}
T5 = {
    "d_model": 16,
    "d_ff": 24,
    "d_kv": 6,
    "num_layers": 2,
    "num_heads": 2,
    "num_decoder_layers": 1,
}


def word_pieces(folder):
    tokenizer = tokenizers.BertWordPieceTokenizer()
    tokenizer.train_from_iterator(CORPUS, show_progress=False)
    tokenizer.enable_truncation(8)  # MiniLM's file has a limit too, which must be ignored.
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    tokenizer.no_truncation()
    return tokenizer, ["[CLS]"], "[SEP]"


def byte_pairs(folder, mode=()):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        CORPUS, special_tokens=["<s>", "<pad>", "</s>", *mode[:1]], show_progress=False
    )
    tokenizer.save_model(str(folder))
    return tokenizer, ["<s>", *mode], "</s>"


def write(name, make_tokenizer, make_model, encoder_of, zipped=None):
    folder = HERE / name
    folder.mkdir(exist_ok=True)
    tokenizer, opening, closing = make_tokenizer(folder)
    torch.manual_seed(0)
    model = make_model(tokenizer.get_vocab_size()).eval()
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    if zipped is None:
        model.save_pretrained(folder)
        (folder / "generation_config.json").unlink(missing_ok=True)
    else:
        model.config.save_pretrained(folder)
        torch.save(
            model.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped
        )
    marks = [tokenizer.token_to_id(mark) for mark in [*opening, closing]]
    ids = marks[:-1] + tokenizer.encode(TEXT, add_special_tokens=False).ids + marks[-1:]
    states = encoder_of(model)(input_ids=torch.tensor([ids])).last_hidden_state[0].tolist()
    expected = {
        "text": TEXT,
        "ids": ids,
        "states": [[round(number, 6) for number in row] for row in states],
    }
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


write(
    "bert",
    word_pieces,
    lambda size: hf.BertModel(hf.BertConfig(vocab_size=size, **BERT)),
    lambda model: model,
)
write(
    "roberta",
    lambda folder: byte_pairs(folder, ("<encoder-only>", "</s>")),
    lambda size: hf.RobertaForMaskedLM(hf.RobertaConfig(vocab_size=size, **BERT)),
    lambda model: model.roberta,
    zipped=False,
)
write(
    "t5",
    byte_pairs,
    lambda size: hf.T5ForConditionalGeneration(hf.T5Config(vocab_size=size, **T5)),
    lambda model: model.encoder,
    zipped=True,
)
write(
    "t5-gated",
    word_pieces,
    lambda size: hf.T5EncoderModel(
        hf.T5Config(vocab_size=size, feed_forward_proj="gated-gelu", **T5)
    ),
    lambda model: model.encoder,
)
