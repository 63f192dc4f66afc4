from . import media as media
from .file_writer import FileWriter as FileWriter
from .writer import SummaryWriter as SummaryWriter
