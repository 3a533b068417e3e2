"""Yandex Webmaster and Yandex Metrica."""
