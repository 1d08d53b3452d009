"""The compute subset of RDNA3: its encodings, its opcode table and a decoder."""
