"""Checks and races the output of the `encoders` benchmark with `transformers`.

python encoders.py ENCODER ours.json [cuda]
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers as hf

name, ours, device = (
    sys.argv[1],
    json.loads(Path(sys.argv[2]).read_text()),
    (sys.argv[3:] or ["cpu"])[0],
)
torch.set_num_threads(os.cpu_count())
kind = hf.T5EncoderModel if hf.AutoConfig.from_pretrained(name).model_type == "t5" else hf.AutoModel
model, tokenizer = (
    kind.from_pretrained(name).eval().to(device),
    hf.AutoTokenizer.from_pretrained(name),
)
by_length = sorted(ours["texts"], key=lambda text: len(tokenizer(text).input_ids))


def states(texts: list[str]) -> Any:
    return model(**tokenizer(texts, padding=True, return_tensors="pt").to(device)).last_hidden_state


def seconds(work: Callable[[list[str]], Any], size: int) -> float:
    """The time of a second pass over batches of `size`, which are sorted so that little is padding."""
    for _ in range(2):
        start = time.perf_counter()
        for at in range(0, len(by_length), size):
            work(by_length[at : at + size])
    return time.perf_counter() - start


def step(texts: list[str]) -> None:
    loss = torch.nn.functional.softplus(head(states(texts)[:, 0])).mean()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimiser.step()
    optimiser.zero_grad()
    loss.item()


same = sum(
    tokenizer(text).input_ids == ids for text, ids in zip(ours["texts"], ours["ids"], strict=False)
)
print(
    f"{same} of {len(by_length)} functions have the same ids; {sum(map(len, ours['ids']))} tokens"
)
with torch.inference_mode():
    gaps = [
        (states([text])[0].cpu() - torch.tensor(own)).abs().max()
        for text, own in zip(ours["texts"], ours["states"], strict=False)
    ]
    print(f"largest difference in any state: {max(gaps):.1e}")
    theirs = {
        "embedding": min(seconds(lambda texts: states(texts)[:, 0].cpu(), size) for size in (4, 16))
    }
head = torch.nn.Linear(model.config.hidden_size, 1).to(device)
optimiser = torch.optim.AdamW([*model.train().parameters(), *head.parameters()], lr=2e-5)
theirs["training"] = seconds(step, 16)
for task, took in theirs.items():
    print(
        f"{task}: {len(by_length) / ours[task]:.1f} functions a second; PyTorch {len(by_length) / took:.1f}"
    )
