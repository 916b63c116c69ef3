"""The results that the front process keeps. Workers have the other caches."""
