# What `make install` and `make deb` deliver.

install(TARGETS reprise)
