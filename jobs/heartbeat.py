"""Tell a monitor that a pass went well, so that it can raise the alarm when passes stop."""

import os

from tracker.config.settings import ScheduleSettings

_TIMEOUT_SECONDS = 10


def send_heartbeat(schedule: ScheduleSettings) -> list[str]:
    """Returns warnings. They never hold the address: whoever knows it can silence the monitor."""
    variable = schedule.heartbeat_url_env
    address = os.environ.get(variable) or schedule.heartbeat_url
    if address:
        problem = _call(address)
    elif "heartbeat_url_env" in schedule.model_fields_set:
        problem = f"{variable} is not set"
    else:
        problem = None
    return [f"The heartbeat failed: {problem}. Check the monitor's address."] if problem else []


def _call(address: str) -> str | None:
    import requests

    try:
        with requests.get(address, timeout=_TIMEOUT_SECONDS, stream=True) as answer:
            return None if answer.ok else f"the monitor answered {answer.status_code}"
    except (requests.RequestException, ValueError) as error:
        return f"the monitor was not reached ({type(error).__name__})"
