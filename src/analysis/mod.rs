//! What is known about values without running the program.
