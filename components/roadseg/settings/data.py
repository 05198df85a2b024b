from roadseg.settings.section import Section


class DataSettings(Section):
    pass
