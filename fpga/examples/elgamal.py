"""ElGamal encryption of a point, on the simulated RTL of Ananyi's processor.

It shows how to write a plan. It protects nothing: a research build leaks its scalars.
"""

import secrets

from lutlock_driver.curves import P192
from lutlock_fpga.papers import methods
from lutlock_fpga.papers.configurations import CONFIGURATIONS, MIXED
from lutlock_fpga.papers.methods import Plan
from lutlock_fpga.papers.plan_compiler import generator_multiple
from lutlock_fpga.papers.plan_runner import points, run_plan
from lutlock_fpga.papers.research.device import ResearchDevice, simulated

CURVE = P192
Point = tuple[int, int]


def encrypt(device: ResearchDevice, public_key: Point, message: Point) -> list[Point]:
    """k·G and M + k·Q."""
    plan, k = Plan(CURVE.n), random_scalar()
    hint = methods.fixed_base(plan, k, plan.generator())
    masked = methods.window_naf(plan, k, plan.input())
    plan.add(masked, masked, plan.input())
    return points(run_plan(device, CURVE, MIXED, plan, [public_key, message], [hint, masked]))


def decrypt(device: ResearchDevice, private_key: int, ciphertext: list[Point]) -> Point:
    plan = Plan(CURVE.n)
    message = methods.window_naf(plan, private_key, -plan.input())
    plan.add(message, message, plan.input())
    return points(run_plan(device, CURVE, MIXED, plan, ciphertext, [message]))[0]


def random_scalar() -> int:
    return 1 + secrets.randbelow(CURVE.n - 1)


if __name__ == "__main__":
    private_key = random_scalar()
    public_key, message = (generator_multiple(CURVE, k) for k in (private_key, random_scalar()))
    with simulated(CONFIGURATIONS["ananyi_jacobian_p192"].datapath) as device:
        ciphertext = encrypt(device, public_key, message)
        decrypted = decrypt(device, private_key, ciphertext)
    print(
        f"message    {message[0]:x}\nencrypted  {ciphertext[1][0]:x}\ndecrypted  {decrypted[0]:x}"
    )
