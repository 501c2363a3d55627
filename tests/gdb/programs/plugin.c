_Thread_local int plugin_sum;

int plugin_work(int amount) {
    plugin_sum += amount;
    return plugin_sum;
}
