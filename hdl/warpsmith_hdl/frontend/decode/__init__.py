"""The instruction decoder, derived from the opcode table. The model's is `warpsmith_arch.isa.decode`."""

from warpsmith_hdl.frontend.decode.decoder import Decoder
from warpsmith_hdl.frontend.decode.outliner import Outliner

__all__ = ["Decoder", "Outliner"]
