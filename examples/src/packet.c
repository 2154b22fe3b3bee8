/* A small length-prefixed packet format. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HEADER_SIZE 4
#define MAX_PAYLOAD 512
#define CHANNELS 16

struct packet {
    unsigned channel;
    size_t length;
    uint8_t payload[MAX_PAYLOAD];
};

static unsigned long bytes_seen[CHANNELS];

int packet_set_payload(struct packet *packet, const uint8_t *data, size_t length)
{
    /* The payload lives inside the packet, so its size is fixed. */
    if (length > MAX_PAYLOAD)
        return -EMSGSIZE;

    memcpy(packet->payload, data, length);
    packet->length = length;
    return 0;
}

int packet_declared_length(const uint8_t *wire, size_t wire_length)
{
    if (wire_length < HEADER_SIZE)
        return -EINVAL;

    return (wire[2] << 8) | wire[3];
}

void packet_account(const struct packet *packet)
{
    if (packet->length > 0 && packet->channel < CHANNELS)
        bytes_seen[packet->channel] += packet->length;
}

struct packet *packet_new(unsigned channel)
{
    struct packet *packet = malloc(sizeof(*packet));

    if (packet == NULL)
        return NULL;

    packet->channel = channel;
    packet->length = 0;
    return packet;
}

unsigned long packet_mean_size(unsigned long total, unsigned long packets)
{
    if (packets == 0)
        return 0;

    return total / packets;
}
