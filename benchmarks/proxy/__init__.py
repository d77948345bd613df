"""The proxy's added latency, and 200 streams at once: python -m benchmarks.proxy [--data DIR]"""
