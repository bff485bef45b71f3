"""A label-studio-ml backend that publishes the consensus: `python _wsgi.py --port 9090`.

It reads LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY from the environment or from a `.env` file.
"""

import argparse
import os

from label_studio_ml.api import init_app
from waitress import serve

from ls_consensus.ml_model import ConsensusModel

# 1.0.9 writes each call into this folder, and Label Studio's calls hold secrets.
os.umask(0o077)
try:
    app = init_app(model_class=ConsensusModel, model_dir=os.environ.get("MODEL_DIR", "jobs"))
except TypeError:
    # 2.x has no such folder.
    app = init_app(model_class=ConsensusModel)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=9090)
    arguments = parser.parse_args()
    serve(app, host=arguments.host, port=arguments.port)
