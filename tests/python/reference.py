"""Random models with any terms, and their answers by SciPy and NumPy alone.

A model is a dictionary of c3l's keywords.
"""

import numpy as np
import scipy.linalg
from support import water_filled

CORRELATED = ("descriptor", "noise_input", "cross_covariance", "feedthrough")
KINDS = {
    "plain": (),
    **{term: (term,) for term in (*CORRELATED, "sample_every", "weight")},
    "all discrete": (*CORRELATED, "weight"),
    "all continuous": ("descriptor", "noise_input", "sample_every", "weight"),
}


def random_covariance(random, size):
    root = random.normal(size=(size, size + 2))
    return root @ root.T / size + 0.1 * np.eye(size)


def random_model(d, terms, seed=0):
    random = np.random.default_rng([d, seed])
    m = 1 + d // 3
    p = (2 * d + 2) // 3 if "noise_input" in terms else d
    A = random.normal(size=(d, d))
    A *= random.uniform(0.6, 0.95) / np.abs(np.linalg.eigvals(A)).max()
    A -= np.eye(d) * ("sample_every" in terms)
    joint = random_covariance(random, p + m)
    every = {
        "descriptor": np.linalg.qr(random.normal(size=(d, d)))[0] * random.uniform(0.5, 2, d),
        "noise_input": random.normal(size=(d, p)),
        "cross_covariance": joint[:p, p:],
        "feedthrough": random.normal(size=(m, p)),
        "sample_every": random.uniform(0.2, 1),
        "weight": random_covariance(random, d),
        "Sigma0": random_covariance(random, d),
    }
    A = every["descriptor"] @ A if "descriptor" in terms else A
    model = {"A": A, "C": random.normal(size=(m, d)), "Q": joint[:p, :p], "R": joint[p:, p:]}
    return model | {term: every[term] for term in terms}


def stacked(models):
    return {name: np.array([model[name] for model in models]) for name in models[0]}


def without(model, *names):
    return {name: value for name, value in model.items() if name not in names}


def weight_of(model):
    return model.get("weight", np.eye(len(model["A"]))) * model.get("loss_weight", 1)


def in_terms_of_noise(model):
    """theta' = A theta + T n and Y = C theta + U n, where n = (w, v) has the covariance N."""
    (m, d), Q = model["C"].shape, model["Q"]
    E, G = model.get("descriptor", np.eye(d)), model.get("noise_input", np.eye(d))
    A, G = np.linalg.solve(E, model["A"]), np.linalg.solve(E, G)
    if "sample_every" in model:
        Sigma = scipy.linalg.solve_continuous_lyapunov(A, -G @ Q @ G.T)
        A = scipy.linalg.expm(model["sample_every"] * A)
        G, Q = np.eye(d), Sigma - A @ Sigma @ A.T
        Q = (Q + Q.T) / 2
    S = model.get("cross_covariance", np.zeros((len(Q), m)))
    D = model.get("feedthrough", np.zeros((m, len(Q))))
    T, U = np.hstack([G, np.zeros((d, m))]), np.hstack([D, np.eye(m)])
    return A, model["C"], T, U, np.block([[Q, S], [S.T, model["R"]]])


def standard_form(model):
    A, C, T, U, N = in_terms_of_noise(model)
    Q, R = T @ N @ T.T, U @ N @ U.T
    return A, C, (Q + Q.T) / 2, (R + R.T) / 2, T @ N @ U.T


def steady_filter(model):
    A, C, Q, R, S = standard_form(model)
    P = scipy.linalg.solve_discrete_are(A.T, C.T, Q, R, s=S)
    L = np.linalg.solve(C @ P @ C.T + R, C @ P).T
    keep = np.eye(len(A)) - L @ C
    J = keep @ np.linalg.solve(R, S.T).T
    return {"P": P, "M": keep @ P, "K": keep @ A - J @ C, "L": L, "J": J}


def textbook_filter(model, P, observations):
    """Yields each step's estimate and its error's covariance, from a prediction of 0 with P."""
    A, C, Q, R, S = standard_form(model)
    predicted = np.zeros(len(A))
    for Y in observations:
        inverse, innovation = np.linalg.inv(C @ P @ C.T + R), Y - C @ predicted
        yield predicted + P @ C.T @ inverse @ innovation, P - P @ C.T @ inverse @ C @ P
        gain = (A @ P @ C.T + S) @ inverse
        predicted = A @ predicted + gain @ innovation
        P = A @ P @ A.T + Q - gain @ (A @ P @ C.T + S).T
        P = (P + P.T) / 2


def floor_and_modes(model, Sigma, M):
    root = np.linalg.cholesky(weight_of(model))
    variances = np.linalg.eigvalsh(root.T @ (Sigma - M) @ root)
    return np.trace(root.T @ M @ root), np.maximum(variances, 1e-30)


def steady_modes(model):
    A, _, Q, _, _ = standard_form(model)
    Sigma = scipy.linalg.solve_discrete_lyapunov(A, Q)
    return floor_and_modes(model, Sigma, steady_filter(model)["M"])


def bound(models, nats):
    floors, modes = zip(*map(steady_modes, models), strict=True)
    return sum(floors) + water_filled(np.concatenate(modes), nats).sum()


def horizon_bound(model, nats, steps):
    A, C, Q, _, _ = standard_form(model)
    Sigma, total = model["Sigma0"], 0
    for _, M in textbook_filter(model, A @ Sigma @ A.T + Q, np.zeros((steps, len(C)))):
        Sigma = A @ Sigma @ A.T + Q
        floor, modes = floor_and_modes(model, Sigma, M)
        total += floor + (water_filled(modes, nats).sum() if nats < np.inf else 0)
    return total


def joint_step(model, G, H, W):
    """The transition and the noise of (theta, n, S), where S has seen the Y that n enters."""
    A, C, T, U, N = in_terms_of_noise(model)
    d, k = T.shape
    transition = scipy.linalg.block_diag(np.zeros((d + k, d + k)), G)
    transition[:d, : d + k] = np.hstack([A, T])
    transition[d + k :, : d + k] = H @ C @ np.hstack([A, T])
    entry = np.vstack([np.zeros((d, k)), np.eye(k), H @ U])
    return transition, entry @ N @ entry.T + scipy.linalg.block_diag(np.zeros((d + k, d + k)), W)


def loss_of(model, joint, D):
    miss = np.hstack([np.eye(len(D)), np.zeros((len(D), len(joint) - sum(D.shape))), -D])
    return np.trace(weight_of(model) @ miss @ joint @ miss.T)


def information_of(joint, own_noise):
    """Given all the observations, only the agent's own noise is left in S."""
    size = len(joint) - len(own_noise)
    return (np.linalg.slogdet(joint[size:, size:])[1] - np.linalg.slogdet(own_noise)[1]) / 2


def audit(model, G, H, W, D):
    """The steady-state loss and information of an agent."""
    joint = scipy.linalg.solve_discrete_lyapunov(*joint_step(model, G, H, W))
    if not W.any():
        return loss_of(model, joint, D), np.inf if len(W) else 0
    own_noise = scipy.linalg.solve_discrete_lyapunov(G, W)
    return loss_of(model, joint, D), information_of(joint, own_noise)


def audit_steps(model, agent):
    """The total loss of a time-varying agent, and the most information that it holds."""
    own_noise, total, most = np.zeros_like(agent.W[0]), 0, 0
    joint = scipy.linalg.block_diag(model["Sigma0"], in_terms_of_noise(model)[4], own_noise)
    for G, H, W, D in zip(agent.G, agent.H, agent.W, agent.D, strict=True):
        transition, noise = joint_step(model, G, H, W)
        joint, own_noise = transition @ joint @ transition.T + noise, G @ own_noise @ G.T + W
        total += loss_of(model, joint, D)
        most = max(most, information_of(joint, own_noise) if W.any() else np.inf)
    return total, most
