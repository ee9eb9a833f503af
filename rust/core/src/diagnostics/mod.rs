//! Effective sample sizes, R-hat and Monte Carlo errors.
