from tests.bridge.jvm.conftest import launch, own_cache

__all__ = ["launch", "own_cache"]
