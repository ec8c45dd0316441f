"""Everything slow or paid. Any number of copies can run, on any host."""
