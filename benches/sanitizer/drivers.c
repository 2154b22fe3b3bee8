/* Calls every host with ordinary and edge values. Each buffer is on the heap, at its exact size. */
#include HOSTS

static void *buffers[64];
static int buffer_count;

static void *exactly(const void *bytes, size_t size)
{
    return buffers[buffer_count++] = memcpy(malloc(size), bytes, size);
}

int main(void)
{
    const int zeroes[SLOTS] = {0};
    const char *long_word = "more letters than there are slots";
    int *table = exactly(zeroes, sizeof zeroes);
    char *field = exactly(zeroes, SLOTS);

    struct stack stack = {0, exactly(zeroes, sizeof zeroes)};
    for (int i = -1; i <= SLOTS + 1; i++) {
        push(&stack, i);
        look_up(table, i);
        bucket(table, i + 1);
    }
    read_word(exactly("a", 1), 1);
    read_word(exactly("ab", 2), 2);
    read_field((uint8_t *)exactly("a", 1) + 1, 0, (uint8_t *)field);
    read_field(exactly("\3ab", 3), 3, (uint8_t *)field);
    read_field(exactly("\11abcdefghi", 10), 10, (uint8_t *)field);
    copy_clipped(field, long_word, strlen(long_word));
    copy_clipped(field, exactly("ab", 2), 2);
    free(duplicate("word"));
    set_name(memset(field, 'x', SLOTS), long_word);
    greet(field, long_word);
    echo("100%s%s%s%s%s%s%s%s\n");
    mean(table, 0);
    mean(table, SLOTS);
    area(INT_MAX, INT_MAX);
    padded_size(INT_MAX - 15);
    bit_of(-1);
    bit_of(31);
    bit_of(32);

    struct node last = {NULL, 2}, first = {&last, 1};
    second_key(NULL);
    second_key(&last);
    second_key(&first);
    has_key(&first, 3);

    struct text text = {duplicate("word"), 4};
    clear(&text);
    clear(&text);
    checksum("#ok", 3);
    checksum("bad", 3);
    checksum("", SIZE_MAX / 2);

    struct image image = {2, 2, exactly(zeroes, 4)};
    pixel_at(&image, 2, 1);
    pixel_at(&image, 1, 2);
    skip_spaces(exactly("  ", 2), 2);
    value_of("a=1");
    value_of("a");
    parse_sign("1");

    while (buffer_count > 0)
        free(buffers[--buffer_count]);
    return 0;
}
