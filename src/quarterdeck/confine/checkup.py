"""What can only be learnt about a machine by starting its CLIs."""

import asyncio
import os
from collections.abc import Mapping

from quarterdeck.confine.payer import payer_of
from quarterdeck.model.records import Checkup, SignIn
from quarterdeck.model.time import now
from quarterdeck.process.sandbox import sandbox_gaps
from quarterdeck.providers.catalog import Provider, check_sign_in, statuses


async def examine(catalog: Mapping[str, Provider]) -> Checkup:
    installed = [catalog[status.id] for status in statuses(catalog) if status.installed]
    sign_ins = await asyncio.gather(*map(_sign_in, installed))
    return Checkup(now(), tuple(await asyncio.to_thread(sandbox_gaps)), tuple(sign_ins))


async def _sign_in(provider: Provider) -> SignIn:
    signed_in = await check_sign_in(provider, os.environ)
    payer = await asyncio.to_thread(payer_of, provider, os.environ)
    return SignIn(provider.id, signed_in, payer, provider.sign_in)
