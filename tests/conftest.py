import signal

# A suite that is started in the background ignores Ctrl-C, and the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
