"""What every graph is in torch, before it is calibrated and exported."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from contrex_model.arrays import Floats
from contrex_model.training.examples import Examples

_BLOCK = 4096


class Model(nn.Module):
    """Maps a raw window and raw features, with NaN for missing, to [batch, target]."""

    def __init__(self, feature_names: Sequence[str], *, takes_window: bool) -> None:
        super().__init__()
        self.feature_names = list(feature_names)
        self.takes_window = takes_window

    def inputs(self, examples: Examples) -> tuple[Tensor, Tensor]:
        windows = examples.windows if self.takes_window else examples.windows[:, :, :0]
        return torch.tensor(windows), torch.tensor(examples.matrix(self.feature_names))

    def predict(self, examples: Examples) -> Floats:
        blocks = zip(*(part.split(_BLOCK) for part in self.inputs(examples)), strict=True)
        with torch.no_grad():
            return np.concatenate([self.eval()(*block).numpy() for block in blocks])
