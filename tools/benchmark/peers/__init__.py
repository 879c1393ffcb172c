"""Programs that run one peer each, in that peer's own process and environment."""
