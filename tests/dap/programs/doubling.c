/* A library for Python to call, which calls back. */
int apply_twice(int (*function)(int), int number);

int apply_twice(int (*function)(int), int number) {
    int once = function(number); /* once */
    return function(once);       /* twice */
} /* applied */
