"""The compute subset of RDNA3: its encodings, its opcode table, a decoder and a disassembler."""
