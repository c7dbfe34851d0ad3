//! A C verifier that runs in the browser and on the command line.
