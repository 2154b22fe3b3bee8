/* A table of named sessions that several threads share. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SLOTS 64

struct session {
	char name[32];
	char *token;
	int users;
};

struct registry {
	pthread_mutex_t lock;
	struct session *slots[SLOTS];
	int count;
};

struct session *registry_get(struct registry *registry, int slot)
{
	if (slot < 0 || slot >= SLOTS)
		return NULL;

	return registry->slots[slot];
}

int registry_users(struct registry *registry, int slot)
{
	struct session *session = registry_get(registry, slot);

	if (!session)
		return -ENOENT;

	return session->users;
}

void registry_join(struct registry *registry, struct session *session)
{
	pthread_mutex_lock(&registry->lock);
	session->users++;
	registry->count++;
	pthread_mutex_unlock(&registry->lock);
}

void session_forget_token(struct session *session)
{
	free(session->token);
	session->token = NULL;
}

int session_load_name(struct session *session, const char *path)
{
	FILE *file = fopen(path, "r");

	if (file == NULL)
		return -errno;

	if (fgets(session->name, sizeof(session->name), file) == NULL) {
		fclose(file);
		return -EIO;
	}

	fclose(file);
	return 0;
}
