"""The protocol that every learned stage follows, and the stages that suit any decision."""
