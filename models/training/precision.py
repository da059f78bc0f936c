"""Bfloat16 where the hardware has it. Emulated, it is slower than single precision."""

import torch


def mixed_precision(device: torch.device) -> torch.autocast:
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
