"""The Space: the same page that `slmg demo` serves, at the address that the Space's environment names."""

from slmg_hf.app import serve

if __name__ == "__main__":
    serve(host=None)
