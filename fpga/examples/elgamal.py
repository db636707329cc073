"""ElGamal encryption of a point, on the simulated RTL of Ananyi's processor.

It shows how to write a plan. It protects nothing: a research build leaks its scalars.
"""

import secrets

from lutlock_driver.curves import P192
from lutlock_fpga.papers import methods
from lutlock_fpga.papers.configurations import CONFIGURATIONS, MIXED
from lutlock_fpga.papers.methods import Plan, Register
from lutlock_fpga.papers.plan_compiler import compile_plan, generator_multiple
from lutlock_fpga.papers.research.device import ResearchDevice, simulated

CURVE = P192


def encrypt(device: ResearchDevice, public_key: list[int], message: list[int]) -> list[int]:
    """k·G and M + k·Q. Points go in and come out as x, y."""
    plan, k = Plan(CURVE.n), random_scalar()
    hint = methods.fixed_base(plan, k, plan.generator())
    masked = methods.window_naf(plan, k, plan.input())
    plan.add(masked, masked, plan.input())
    return run(device, plan, [*public_key, *message], [hint, masked])


def decrypt(device: ResearchDevice, private_key: int, ciphertext: list[int]) -> list[int]:
    plan = Plan(CURVE.n)
    message = methods.window_naf(plan, private_key, -plan.input())
    plan.add(message, message, plan.input())
    return run(device, plan, ciphertext, [message])


def run(device: ResearchDevice, plan: Plan, inputs: list[int], out: list[Register]) -> list[int]:
    return device.run(compile_plan(plan, out, device.datapath, CURVE, MIXED), inputs).outputs


def random_scalar() -> int:
    return 1 + secrets.randbelow(CURVE.n - 1)


if __name__ == "__main__":
    private_key = random_scalar()
    public_key, message = ([*generator_multiple(CURVE, k)] for k in (private_key, random_scalar()))
    with simulated(CONFIGURATIONS["ananyi_jacobian_p192"].datapath) as device:
        ciphertext = encrypt(device, public_key, message)
        decrypted = decrypt(device, private_key, ciphertext)
    print(f"message    {message[0]:x}\nencrypted  {ciphertext[2]:x}\ndecrypted  {decrypted[0]:x}")
