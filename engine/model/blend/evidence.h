// What the blend makes of ratings and events. An entry has a strength, above 0, with which it ties
// its user to its item in fitting, and a signed opinion with which it counts in a query:
//
//   rating, at z of the way up the scale   strength z^2 / z0^2, for z0 that of the mean rating
//                                          opinion  the same near the top, negative below z = 0.4
//   event total v, in medians              strength log2(1 + v)^0.25
//                                          opinion  log2(1 + v)^emphasis
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/base/team.h"
#include "engine/linalg/svd.h"
#include "engine/model/dataset.h"
#include "engine/model/model.h"

namespace rankfold::blend {

class Preference {
 public:
  // Reads the model's kind, options and summary of the data.
  explicit Preference(const Model& model);

  // Only a half-life that the user asked for fades a strength.
  float Strength(double value, Time time) const;
  // Entries fade from the latest one of the history, so that a user who was away keeps their taste.
  std::vector<float> Opinions(History history, const BlendSettings& settings) const;

 private:
  double Level(double rating) const;
  double DampedCount(double total, double power) const;

  Kind kind_;
  DataSummary data_;
  double half_life_;
  double mean_square_;
};

// The sum of the sizes of a row's strengths or opinions.
float DegreeOf(std::span<const float> weights);

// The matrix R of strengths, both ways. Borrows the dataset. In a team, each process has its own
// users, and the numbers of every item.
struct Evidence {
  const Dataset* dataset = nullptr;
  std::vector<float> strengths;
  SparseMatrix<float> by_item;  // of this process's users
  Shares user_shares;
  Shares item_shares;
  SparseMatrix<float> joined_items;  // see OwnItems; empty in a process alone
  std::vector<uint32_t> item_entries;
  std::vector<float> user_degrees;
  std::vector<float> item_degrees;
  std::vector<float> reaches;  // of each item
  DegreeScale scale;
  size_t smaller_side = 0;  // the lesser of the numbers of users and of items that have entries

  static Evidence Weigh(const Dataset& dataset, const Preference& preference,
                        const Context& context);

  SparseView<float> ByUser() const { return dataset->matrix.View().WithValues(strengths); }
  // This process's share of the items, with the entries of every process's users.
  SparseView<float> OwnItems() const { return (team().size() > 1 ? joined_items : by_item).View(); }
  const Team& team() const { return user_shares.team(); }
  size_t users() const { return user_degrees.size(); }
  size_t items() const { return item_degrees.size(); }

  // The SVD of N = Du^-1/2 R Di^-1/2, where Du and Di hold the damped degrees.
  Svd Decompose(const SvdOptions& options, const Context& context) const;
};

// The rank of the SVD, unless tuning finds that more vectors help.
inline constexpr size_t kFirstRank = 128;

// At full rank the spectral signal gives every unseen item 0, so it stays well below.
constexpr size_t MostSpectralRank(size_t smaller_side) {
  return std::max<size_t>(1, smaller_side / 4);
}

// How much of each item's strength is recent, against the same share of all strength.
struct Trends {
  double recent_share = 1;
  std::vector<float> rises;  // all 1 without a half-life

  static Trends Measure(const Evidence& evidence, double half_life);
  // `recent` is the item's degree with each entry faded.
  static float Rise(double degree, double recent, double recent_share);
};

}  // namespace rankfold::blend
