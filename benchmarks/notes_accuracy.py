"""How often a summary doubts a healthy run, and how often it misses a sick one."""

import argparse

from tests.chains import HEALTHY, SICK, false_alarms, misses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    print("| Healthy run | False alarms |\n|---|--:|")
    for name, make in HEALTHY.items():
        print(f"| {name} | {false_alarms(make, runs, seed=2):.1%} |")
    print("\n| Sick run | Missed | Wrong chain or none named |\n|---|--:|--:|")
    for name, make in SICK.items():
        missed, misnamed = misses(make, runs // 2, seed=2)
        print(f"| {name} | {missed:.1%} | {'' if misnamed is None else f'{misnamed:.1%}'} |")


if __name__ == "__main__":
    main()
