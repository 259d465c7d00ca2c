// Levenberg-Marquardt: the one tuner of constants, for bred and for grown formulas.
#pragma once

#include <Eigen/Cholesky>

namespace hisisso {

class Levenberg {
 public:
  // It stops when a step promises less than the share `settled` of the error.
  Levenberg(double settled, double least_damping) : settled_(settled), least_(least_damping) {}

  // The normal equations, in their lower triangle.
  Eigen::MatrixXd normal;
  Eigen::VectorXd gradient;

  // linearise() fills the normal equations, and attempt(step) takes a step if that lowers `error`,
  // and says whether it did. Nothing is tuned once `error` is at `floor`.
  template <class Linearise, class Attempt>
  void minimise(const double& error, double floor, int steps, double damping, Linearise linearise,
                Attempt attempt) {
    for (bool moved = true; steps > 0 && error > floor && std::isfinite(error); --steps) {
      if (moved) linearise();
      if (!(promise(damping) >= settled_ * error)) return;
      moved = attempt(step_);
      damping = moved ? std::max(damping / 10, least_) : damping * 30;
    }
  }

  // The drop in error that a damped step would bring if the formula were linear in its constants.
  double promise(double damping) {
    damped_ = normal;
    damped_.diagonal() =
        normal.diagonal() * (1 + damping) + 1e-30 * normal.diagonal().cwiseEqual(0).cast<double>();
    step_ = Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(damped_).solve(gradient);
    return step_.allFinite() ? step_.dot(gradient) : 0;
  }

 private:
  double settled_, least_;
  Eigen::MatrixXd damped_;
  Eigen::VectorXd step_;
};

}  // namespace hisisso
