"""`hunt`: ever wider beams for as long as it is left running, with a folder that shows how it goes.

command.py     the public function, and the settings that set a hunt apart from `mosaic`
job.py         what a hunt adds to a builder's job
record.py      what its checkpoint holds beside a builder's ledger
folder.py      the files in its folder
variety.py     the good boards that it keeps, which are far apart
forecast.py    when the next point may come
page.py        its page, with the plot
"""
