"""The PyTorch network of a model folder."""

from safetensors import SafetensorError
from safetensors.torch import load

from models.detector.network import Network
from models.runtime.folder import WEIGHTS, ModelError, ModelFolder


def load_network(folder: ModelFolder) -> Network:
    network = Network(folder.settings)
    try:
        network.load_state_dict(load(folder.read(WEIGHTS)))
    except (SafetensorError, RuntimeError) as error:
        raise ModelError(
            f"{folder.path / WEIGHTS} is damaged, or does not fit the settings beside it: "
            f"{str(error).splitlines()[-1].strip()}"
        ) from None
    return network
