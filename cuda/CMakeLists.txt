splitqmc_library(gpu SOURCES compensated_product.cu copy_kernels.cu evaluate_kernel.cu gpu_batch.cu gpu_device.cpp gpu_memory.cpp
                             gpu_timer.cpp graph_recording.cpp matrix_products.cpp ratio_kernel.cu scan_and_sort.cu
                             gpu_estimators.cu
  PUBLIC splitqmc_physics CUDA::cudart_static PRIVATE CUDA::cublas)
target_sources(splitqmc_gpu PRIVATE hybrid_evaluate_kernel.cu hybrid_ratio_kernel.cu projection_kernel.cu)

splitqmc_add_subdirectories()
