// A toy server that crashes on about half of its runs, well after the mistake. docs/tutorial.md debugs it.
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>

#define SESSIONS 4
#define ROUNDS 3

struct session {
    time_t last_seen;
    int id;
};

struct message {
    const char *text;
    int round;
};

static struct session *sessions[SESSIONS];

static int pick_slot(void) {
    unsigned char byte;
    if (getrandom(&byte, sizeof byte, 0) != sizeof byte) {
        abort();
    }
    return byte % SESSIONS;
}

static void *allocate(size_t size) {
    void *memory = malloc(size);
    if (memory == NULL) {
        abort();
    }
    return memory;
}

static void fill_slots(void) {
    static int last_id;
    for (int slot = 0; slot < SESSIONS; slot++) {
        if (sessions[slot] == NULL) {
            sessions[slot] = allocate(sizeof(struct session));
            *sessions[slot] = (struct session){time(NULL), ++last_id};
        }
    }
}

static void expire_one(void) {
    int slot = pick_slot();
    free(sessions[slot]);
    sessions[slot] = NULL;
}

static void touch(struct session *session) {
    session->last_seen = time(NULL);
}

static void deliver(const struct message *message) {
    char first = message->text[0];
    printf("round %d: sent %c%s\n", message->round, first, message->text + 1);
}

static void serve(int round) {
    fill_slots();
    struct session *client = sessions[pick_slot()];
    expire_one();
    struct message *reply = allocate(sizeof *reply);
    *reply = (struct message){"hello", round};
    touch(client);
    deliver(reply);
    free(reply);
}

int main(void) {
    setlinebuf(stdout);
    for (int round = 1; round <= ROUNDS; round++) {
        serve(round);
    }
    return EXIT_SUCCESS;
}
