"""The Re-LSTM paper's word weights: length × TF-IDF × the χ²-C factor of the text's domain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesay_methods.fusion import Vectors, unit
from samesay_methods.logistic import Floats

DOMAINS = 4

Ids = NDArray[np.int64]


@dataclass(frozen=True)
class Texts:
    """Texts of one or more words each, as word ids laid end to end."""

    ids: Ids
    sizes: Ids

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]]) -> Texts:
        ids = np.array([word for text in texts for word in text], np.int64)
        return cls(ids, np.array([len(text) for text in texts], np.int64))

    @property
    def owners(self) -> Ids:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def sums(self, values: NDArray[np.floating]) -> Floats:
        """For each text, the sum of its words' values."""
        return np.add.reduceat(values, self.sizes.cumsum() - self.sizes, dtype=np.float64)

    def distinct(self) -> tuple[Ids, Ids]:
        """Each text's number and word, once however often the text has the word."""
        pairs = np.unique(self.owners << 32 | self.ids)
        return pairs >> 32, pairs & 0xFFFFFFFF


@dataclass(frozen=True)
class WeightTables:
    """Each has a row for each word."""

    idf: Floats
    length: Floats
    association: Floats  # Ca, with a column for each domain
    centroids: Floats  # each domain's centroid, as its inner product with the word's vector

    def weights(self, texts: Texts) -> tuple[Floats, Floats]:
        """For each word of the texts: equation 8 without its factor Ca, and with it."""
        initial = tf_idf(texts, self.idf)
        domains = _domains(texts, initial, self.centroids)
        plain = self.length[texts.ids] * initial
        return plain, plain * self.association[texts.ids, domains.repeat(texts.sizes)]


def tf_idf(texts: Texts, idf: Floats) -> Floats:
    """Equations 1 and 2. A text's length cancels in the L2 norm."""
    _, places, counts = np.unique(
        texts.owners << 32 | texts.ids, return_inverse=True, return_counts=True
    )
    weights = counts[places] * idf[texts.ids]
    norms = np.sqrt(texts.sums(weights**2 / counts[places]))
    return np.asarray(weights / np.maximum(norms, 1e-9).repeat(texts.sizes))


def chi_square(inside: Floats, sizes: Floats) -> Floats:
    """Equation 3, from how many texts of each domain hold each word, and the domains' sizes."""
    a, total = inside, sizes.sum()
    b, c = a.sum(axis=1, keepdims=True) - a, sizes - a
    d = total - a - b - c
    spread = (a + c) * (b + d) * (a + b) * (c + d)
    return np.asarray(total * (a * d - b * c) ** 2 / np.maximum(spread, 1))


def association(inside: Floats, sizes: Floats) -> Floats:
    """Equations 4 to 7: χ² as a share of its domain's, raised where the word is commoner there."""
    statistic = chi_square(inside, sizes)
    shares = statistic / np.maximum(statistic.sum(axis=0), 1e-12)
    outside = inside.sum(axis=1, keepdims=True) - inside
    is_commoner = inside * (sizes.sum() - sizes) > outside * sizes
    return np.asarray(shares * (1 + is_commoner * inside / np.maximum(inside + outside, 1)))


def text_vectors(texts: Texts, idf: Floats, vectors: Vectors) -> Vectors:
    """The direction of each text's word vectors, summed by TF-IDF."""
    from scipy.sparse import csr_array

    shape = len(texts.sizes), len(vectors)
    return unit(csr_array((tf_idf(texts, idf), (texts.owners, texts.ids)), shape) @ vectors)


def fit_tables(texts: Texts, lengths: Ids, vectors: Vectors, seed: int) -> WeightTables:
    """From a corpus, and each word's length and vector. Domains come from k-means."""
    from scipy.cluster.vq import kmeans

    owners, ids = texts.distinct()
    containing = np.bincount(ids, minlength=len(vectors))
    idf = np.log10(len(texts.sizes) / (np.maximum(containing, 1) + 0.01)).clip(min=0)
    centres, _ = kmeans(text_vectors(texts, idf, vectors), DOMAINS, iter=2, rng=seed)
    centroids = (vectors @ unit(centres).T).astype(np.float64)
    domains = _domains(texts, tf_idf(texts, idf), centroids)
    inside = np.zeros_like(centroids)
    np.add.at(inside, (ids, domains[owners]), 1)
    sizes = np.bincount(domains, minlength=len(centres)).astype(np.float64)
    length = np.log10(lengths / lengths.max() + 10)
    return WeightTables(idf, length, association(inside, sizes), centroids)


def _domains(texts: Texts, initial: Floats, centroids: Floats) -> Ids:
    """Each text's nearest centroid."""
    return np.asarray(texts.sums(initial[:, None] * centroids[texts.ids]).argmax(axis=1))
