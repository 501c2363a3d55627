// Lines that each hold a whole loop. Stepping back over the first an instruction at a time would take hours.
static long total;
static long rare;

static void add(int lap) {
    total += lap;
    if (lap == 100) {
        rare++;
    }
}

// clang-format off
static void descend(int depth) { // NOLINT(misc-no-recursion): its frames are what is tested
    long mark = total;
    for (int lap = 0; lap < 30; lap++) { if (depth > 0) { descend(depth - 1); } else { add(1); } }
    total -= mark;
}

int main(void) {
    total = 1;
    for (int lap = 0; lap < 3000000; lap++) { add(lap); }
    total = 7;
    descend(2);
    return 0;
}
