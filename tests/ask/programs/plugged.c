int plugged(int lap) {
    return lap + 70;
}
