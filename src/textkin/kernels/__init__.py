"""What compiled code is made of: compiling, vector instructions, threads and sparse rows."""
