from roadseg.settings.section import Section


class AreaSettings(Section):
    pass
