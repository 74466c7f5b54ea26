"""The protocol's SDK, which is imported only once an agent has been launched."""

from pydantic import BaseModel

# It has hundreds of models, and a turn uses ten. Building them all would cost each worker 20 MB.
BaseModel.model_config["defer_build"] = True
try:
    from acp import AGENT_METHODS, CLIENT_METHODS, PROTOCOL_VERSION, RequestError, schema
finally:
    del BaseModel.model_config["defer_build"]

__all__ = ["AGENT_METHODS", "CLIENT_METHODS", "PROTOCOL_VERSION", "RequestError", "schema"]
