"""Speed, cost and faults, beside other libraries: python -m benchmarks.speed --data DIR"""
