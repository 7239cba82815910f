"""Creates ONNX Runtime sessions."""

import os

# By default ONNX Runtime stores a device id and uploads usage events to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


class _PicklableSession(onnxruntime.InferenceSession):
    """A session that is pickled as its graph."""

    graph: bytes

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return create_session, (self.graph,)


def create_session(graph: bytes) -> onnxruntime.InferenceSession:
    """Return a single-threaded CPU session that can be pickled.

    Args:
        graph: A serialized ONNX graph.

    Raises:
        ValueError: If ONNX Runtime cannot load `graph`.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the operators are too small to parallelize; batches run concurrently instead
    options.log_severity_level = 4
    try:
        session = _PicklableSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions have no more specific base class
        raise ValueError(f"The ONNX export is corrupt; delete the .onnx files to regenerate them. {error}") from None
    session.graph = graph
    return session
