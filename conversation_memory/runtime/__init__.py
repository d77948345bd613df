"""The edge around the core: caches, the condenser's schedule, and the sync and async drivers."""
