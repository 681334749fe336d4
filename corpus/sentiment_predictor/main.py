import os

from sentiment import Predictor
from sentiment.reviews import stream


def main():
    predictor = Predictor(vocab_size=16)
    for review in stream(int(os.environ.get("STEPS", 6))):
        label, confidence = predictor.predict(review)
        print("{:<28} {} ({:.3f})".format(review, label, confidence))


if __name__ == "__main__":
    main()
