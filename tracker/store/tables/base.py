"""What every table has in common."""

from sqlmodel import SQLModel

# A later migration can only drop a constraint that has a name.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(column_0_label)s",
    "uq": "uq_%(table_name)s_%(column_0_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}


class TableModel(SQLModel):
    model_config = SQLModel.model_config | {"defer_build": True}
