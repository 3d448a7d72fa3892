"""The tour that `./run demo` gives, and the inputs that it makes."""
