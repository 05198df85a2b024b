"""What this machine offers, found without loading a deep-learning framework."""

import os
from pathlib import Path


def thread_count() -> int:
    """The cores that this step may use. Runners that start steps side by side set ROADSEG_THREADS."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("ROADSEG_THREADS") or available or 1)


def wants_gpu(device: str) -> bool:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return device == "gpu" or (device == "auto" and Path("/dev/nvidiactl").exists() and not hidden)


def cpu_has_bfloat16() -> bool:
    return _cpu_has({"avx512_bf16", "amx_bf16"})


def cpu_has_int8() -> bool:
    """Without VNNI, sums of 8-bit products can overflow."""
    return _cpu_has({"avx512_vnni", "avx_vnni"})


def _cpu_has(flags: set[str]) -> bool:
    # This holds TensorFlow's and OpenVINO's kernels to an older processor's, as benchmarks do.
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("SSE41", "AVX", "AVX2", "AVX512_CORE"):
        return False
    info = Path("/proc/cpuinfo")
    return info.exists() and bool(flags & set(info.read_text().split()))
