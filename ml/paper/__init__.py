"""The method of Thiam, Meudt, Schwenker and Palm (2016), in parts."""
