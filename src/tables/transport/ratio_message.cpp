#include "tables/transport/ratio_message.hpp"

namespace splitqmc {

std::vector<std::int64_t> counts_of(const Rows& rows, std::span<const RatioRequest> requests) {
  std::vector<std::int64_t> counts{rows.first_row, rows.count};
  for (const RatioRequest& request : requests) counts.push_back(request.count);
  return counts;
}

RatioMessage::RatioMessage(std::span<const std::int64_t> counts, std::span<const RatioRequest> kinds,
                           Range columns, Precision precision)
    : columns_(columns),
      real_bytes_(bytes_of(precision)),
      first_row_(static_cast<int>(counts[0])),
      rows_(counts[1]) {
  if (columns.size() == 0) return;
  const auto append = [&](std::int64_t count, std::size_t each) {
    const std::int64_t start = bytes_;
    bytes_ += (count * static_cast<std::int64_t>(each) + 15) / 16 * 16;
    return start;
  };
  append(rows_, columns.size() * real_bytes_);
  for (const std::int64_t count : counts.subspan(2)) {
    partial_ratios_ += count * kinds[sections_.size()].results_of_point;
    sections_.push_back({count, append(count, sizeof(Vec3d)), append(count, sizeof(int))});
  }
  if (partial_ratios_ == 0) bytes_ = 0;
}

void RatioMessage::pack(Device& device, const Rows& rows, std::span<const RatioRequest> requests,
                        std::byte* message) const {
  if (partial_ratios_ == 0) return;
  const std::size_t row_bytes = columns_.size() * real_bytes_;
  device.copy_rows(
      {static_cast<const std::byte*>(rows.data) + (columns_.first - rows.first_real) * real_bytes_,
       rows.stride * real_bytes_, message, row_bytes, row_bytes, rows.count, rows.which});
  std::vector<Copy> copies;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    const Section& section = sections_[i];
    if (section.count == 0) continue;
    copies.push_back({requests[i].points, message + section.points_at, section.count * sizeof(Vec3d)});
    copies.push_back({requests[i].row, message + section.rows_at, section.count * sizeof(int)});
  }
  device.copy_batch(copies);
}

void RatioMessage::evaluate_partial_ratios(Device& device, OrbitalTable& owner,
                                           std::span<const RatioRequest> kinds, const std::byte* message,
                                           double* partial_ratios) const {
  if (partial_ratios_ == 0) return;
  std::vector<RatioRequest> requests;
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    const Section& section = sections_[i];
    requests.push_back({reinterpret_cast<const Vec3d*>(message + section.points_at),
                        reinterpret_cast<const int*>(message + section.rows_at), section.count,
                        kinds[i].laplacian, partial_ratios, kinds[i].results_of_point});
    partial_ratios += requests.back().results();
  }
  owner.evaluate_ratios(device, {message, columns_.size(), nullptr, rows_, columns_.first, first_row_},
                        requests);
}

void add_result_copies(std::vector<RowCopy>& copies, const std::byte* results, Range columns,
                       Precision precision, const Evaluation& evaluation) {
  const std::size_t real = bytes_of(precision);
  const std::size_t row = columns.size() * real;
  const int components = components_of(evaluation.derivatives);
  std::byte* out = static_cast<std::byte*>(evaluation.out) + (columns.first - evaluation.first_real) * real;
  if (evaluation.point_stride == components * evaluation.component_stride)
    return copies.push_back(
        {results, row, out, evaluation.component_stride * real, row, evaluation.count * components});
  for (int component = 0; component < components; ++component)
    copies.push_back({results + component * row, components * row,
                      out + component * evaluation.component_stride * real, evaluation.point_stride * real,
                      row, evaluation.count});
}

void PartialSums::start(int owners, std::span<const RatioRequest> requests) {
  owners_ = owners;
  results_ = 0;
  for (const RatioRequest& request : requests) results_ += request.results();
  sums_.ample_room_for(owners * results_);
}

void PartialSums::evaluate_here(Device& stream, int owner, OrbitalTable& table, const Rows& rows,
                                std::span<const RatioRequest> requests) {
  if (results_ == 0) return;
  std::vector<RatioRequest> redirected(requests.begin(), requests.end());
  double* out = of(owner);
  for (RatioRequest& request : redirected) {
    request.out = out;
    out += request.results();
  }
  table.evaluate_ratios(stream, rows, redirected);
}

void PartialSums::add_up(std::span<const RatioRequest> requests) {
  if (results_ == 0) return;
  for (int owner = 1; owner < owners_; ++owner) device_.add(of(owner), of(0), results_);
  std::vector<Copy> copies;
  const double* sum = of(0);
  for (const RatioRequest& request : requests) {
    if (request.results() > 0) copies.push_back({sum, request.out, request.results() * sizeof(double)});
    sum += request.results();
  }
  device_.copy_batch(copies);
}

}  // namespace splitqmc
